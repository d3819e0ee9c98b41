"""The one loop (edit, render, judge, retry, admit), its cache, and the folders and reports that it leaves."""
