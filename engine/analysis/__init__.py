"""Questions about a methodology that need no model: is it sound, and what does a change do?"""
