"""The Review screen: labelling answers, and watching how often the judge agrees."""
