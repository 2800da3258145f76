"""Courses, trainees and their runs. The window for these is console.ui.training."""
