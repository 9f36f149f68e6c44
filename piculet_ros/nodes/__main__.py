"""`python -m piculet_ros.nodes NODE`, as `piculet up` starts each."""

import sys

from piculet_ros.nodes.process import run

run(sys.argv[1])
