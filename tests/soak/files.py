"""What a backup has to bring back."""

import hashlib


def fingerprint(workspace):
    """Of the name and the bytes of every file under output/."""
    files = sorted(path for path in (workspace / "output").rglob("*") if path.is_file())
    listing = [(str(path.relative_to(workspace)), hashlib.sha256(path.read_bytes()).hexdigest()) for path in files]
    return hashlib.sha256(repr(listing).encode()).hexdigest()[:16]
