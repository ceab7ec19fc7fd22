"""The report: the figures of both papers, and their claims beside what the archive holds."""
