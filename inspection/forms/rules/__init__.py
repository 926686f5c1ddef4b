"""The forms with which a mill edits a rule set, uploads one, and applies one to batches."""
