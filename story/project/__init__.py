"""What a story's folder keeps from one run to the next: its boards, settings and directions."""
