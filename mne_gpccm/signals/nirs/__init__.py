"""From light to haemoglobin."""
