"""An exam from one Markdown file: its copies on paper or in Moodle, and marking their answers."""
