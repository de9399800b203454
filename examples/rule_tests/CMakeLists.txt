cmake_minimum_required(VERSION 3.25)
project(RuleTests LANGUAGES NONE)

find_package(Graft REQUIRED)

enable_testing()
graft_add_tests(gates .)
