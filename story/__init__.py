"""Stories: from a shot list to a storyboard, and from that to one film.

`folder.make_story` does it all. It calls `planning` to work out each shot's state and paint its keyframes, and then
`filming` to render them.
"""
