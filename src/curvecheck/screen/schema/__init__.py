"""The keys of the Screen file, by the class that holds each record in memory.

``key=field`` names a field that is spelled otherwise in the code. A field that is not listed is not
saved. A key that a file lacks leaves its field at the default, so a new optional key needs no
migration. Any other change of keys needs one.
"""
