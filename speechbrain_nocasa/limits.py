"""The largest input that is taken. docs/limits.md has the same for users."""

RECORDING_SECONDS = 600
# What goes through a backbone in one piece.
CLIP_SECONDS = 180
PROMPT_CHARACTERS = 15_000
# The texts of a drill.
CHOICES = 32
TABLE_ROWS = 200_000
# Of a workbook, once it is unpacked.
TABLE_MEGABYTES = 100
