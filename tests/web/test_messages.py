"""The page's scripts are checked against the types that the server is checked against."""

from tests.web.declarations import PATH, declarations


def test_the_scripts_have_todays_messages():
    assert PATH.read_text("utf-8") == declarations(), "Run: python -m tests.web.declarations"
