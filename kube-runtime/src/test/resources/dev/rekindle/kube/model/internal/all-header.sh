#!/bin/sh
echo "No empty line comes before this one."
