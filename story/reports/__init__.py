"""The contact sheets and the HTML page that show a story to its maker."""
