"""accelerate launch train.py recipe=hydrogen [key=value ...]"""

from stk_train.cli import train_main

if __name__ == "__main__":
    train_main()
