"""A small project of utility functions, and some of them written afresh."""

TEXT = '''\
import re


def slugify(title):
    """Turn a title into a lowercase slug for a URL. It keeps digits."""
    cleaned = re.sub(r"[^a-z0-9]+", "-", title.lower())
    return cleaned.strip("-")


def shorten(text, width):
    return text if len(text) <= width else text[: width - 3] + "..."
'''
NET = '''\
import time


def call_with_backoff(action, attempts=3, delay=0.5):
    """Try again after a failure, waiting twice as long each time."""
    for attempt in range(attempts):
        try:
            return action()
        except OSError:
            if attempt == attempts - 1:
                raise
            time.sleep(delay * 2**attempt)
'''
SIZES = """\
/**
 * Formats a count of bytes for people.
 * @param bytes how many
 */
export function formatBytes(bytes: number,
                            digits = 1): string {
  const units = ["B", "KB", "MB", "GB"];
  const power = Math.min(Math.floor(Math.log2(bytes) / 10), units.length - 1);
  return `${(bytes / 1024 ** power).toFixed(digits)} ${units[power]}`;
}
"""
UTILITIES = {"util/text.py": TEXT, "util/net.py": NET, "web/sizes.ts": SIZES}

RETRY_AFRESH = """\
def retry(action, attempts, delay):
    failures = 0
    while True:
        try:
            return action()
        except OSError:
            failures += 1
            if failures >= attempts:
                raise
        time.sleep(delay)
        delay *= 2
"""
SLUG_AFRESH = """\
def make_slug(title):
    words = re.findall(r"[a-z0-9]+", title.lower())
    return "-".join(words)
"""
