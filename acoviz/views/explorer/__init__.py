"""The explorer's view model: traces cut into named chunks of plain data.

The widget asks the kernel for the chunks that it needs, and a saved page embeds them all. `chunks` lists them.
"""
