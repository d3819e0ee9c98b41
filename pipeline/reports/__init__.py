"""The HTML pages that are written beside a run's frames and clips."""
