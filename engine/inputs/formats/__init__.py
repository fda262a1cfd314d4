"""Read the formats other than delimited text: JSON, JSON Lines, workbooks, feeds and folders of documents."""
