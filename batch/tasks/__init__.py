"""The units of work for one case: generating its clip, judging it and measuring it."""
