"""Following links, finding the article in a page, and telling how a page has changed."""
