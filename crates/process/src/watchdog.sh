#!/bin/sh
# Each line of input lists the process groups that are alive. The input ends when lab does.
groups=
while read -r line; do
    groups=$line
done
for group in $groups; do
    kill -s KILL -- "-$group"
done
