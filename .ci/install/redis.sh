#!/usr/bin/env bash
# The servers that test/redis/ starts.
source .ci/tools.sh

debian_program redis-server redis-server
conda_program valkey-server valkey-server valkey-server
