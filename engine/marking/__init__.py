"""Marking a student's answers: by working the exercise with her numbers, and with her mistakes."""
