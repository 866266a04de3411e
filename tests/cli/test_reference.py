from scripts.write_reference import PAGE, page


def test_the_reference_is_what_the_code_says():
    assert PAGE.read_text(encoding="utf-8") == page(), "docs/reference.md is stale: run `make reference`"
