"""The blind pairwise study of the StateAgent paper's appendix B: making the raters' pages, and scoring their files."""
