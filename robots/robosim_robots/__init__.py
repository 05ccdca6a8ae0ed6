"""The robots that come with robosim."""
