"""The whole rig: its devices opened, checked and joined, and the experimenter's controls."""
