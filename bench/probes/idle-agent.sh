#!/bin/sh
# Shakes hands as Claude Code does, and then only waits. A shell is small enough to start thousands of.
n=0
while read -r _; do
  n=$((n + 1))
  echo '{"type":"control_response","response":{"subtype":"success","request_id":"reins-'$n'","response":{"hooks_applied":true,"hook_on_failure_supported":true}}}'
done
