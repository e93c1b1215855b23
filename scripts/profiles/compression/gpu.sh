# shellcheck shell=bash disable=SC2034
