"""Speed and accuracy scripts. Each prints its figures beside their targets."""
