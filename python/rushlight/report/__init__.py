"""One self-contained page that shows how a classifier learned, and where it fails."""

from rushlight.report.page import write_report
from rushlight.report.scoring import Scoring, score

__all__ = ["Scoring", "score", "write_report"]
