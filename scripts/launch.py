"""`accelerate launch`, less its warning about defaults.

The warning goes only once every option is given, which would override the user's config and the count of GPUs.
"""

import logging

from accelerate.commands import launch

if __name__ == "__main__":
    logging.getLogger(launch.__name__).addFilter(lambda record: "had defaults used instead" not in record.getMessage())
    launch.main()
