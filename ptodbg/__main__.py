import sys

from ptodbg.cli.main import main

sys.exit(main())
