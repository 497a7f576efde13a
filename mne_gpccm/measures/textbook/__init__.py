"""The measures as textbooks define them: values on plain arrays, with no test."""
