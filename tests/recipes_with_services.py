"""The pages that need more than `make test` installs. `make test-recipes` runs this file."""

from support.pages import PAGES, each_language_of


@each_language_of([page for page in PAGES if page.needs == "services"])
def test_samples(page, language, example_agent, tmp_path):
    page.run(language, example_agent, tmp_path)
