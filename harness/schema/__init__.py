"""The format of a world file, section by section."""
