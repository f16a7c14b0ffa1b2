import Jobtree.Examples
