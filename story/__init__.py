"""Stories: from a shot list to a storyboard, and from that to one film."""
