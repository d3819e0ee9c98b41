"""Reads, writes and compares video, images, sound and text, and stores frames and clips by their hash."""
