"""The exchange with a model that runs elsewhere: its inputs are exported, and its clips are matched to their cases."""
