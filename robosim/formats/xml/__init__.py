"""The XML that the formats share: decoded, parsed and written."""
