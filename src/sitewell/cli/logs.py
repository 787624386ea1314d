"""A server's log: one JSON object a line, on standard error."""

import json
import logging

from sitewell.page import timestamp

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {"at": timestamp(record.created), "level": record.levelname.lower(), "event": record.getMessage()}
        line |= {name: value for name, value in vars(record).items() if name not in _STANDARD}
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("sitewell").setLevel(logging.INFO)
    # With a handler in place, DBOS adds none of its own.
    logging.getLogger("dbos").addHandler(handler)
    logging.getLogger("dbos").setLevel(logging.WARNING)
    logging.getLogger("dbos").propagate = False
