"""The sections of the report, and the jobs that they need."""

from . import beyond, bos_opper, endres_riegler, open_questions, phase_diagrams

SECTIONS = [part.SECTION for part in (bos_opper, endres_riegler, phase_diagrams, open_questions, beyond)]

JOBS = list(dict.fromkeys(job for section in SECTIONS for each in section.exhibits for job in each.jobs))
