"""The editor and the renderer that DashScope hosts. Each call is a paid task, which is submitted once and polled."""
