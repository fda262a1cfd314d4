"""Read the formats other than delimited text: JSON, workbooks, feeds and folders of documents."""
