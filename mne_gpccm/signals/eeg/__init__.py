"""From the EEG to band power."""
