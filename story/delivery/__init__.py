"""Exports a filmed story: the finished film, its shots, its subtitles and a timeline for an editing program."""
