import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.RecursiveTask;

/** Prints the seconds that fib(34) takes on a ForkJoinPool. */
final class Fib extends RecursiveTask<Integer> {
  private static final long serialVersionUID = 1;

  private final int n;

  private Fib(int n) {
    this.n = n;
  }

  @Override
  protected Integer compute() {
    if (n < 2) {
      return n;
    }
    Fib forked = new Fib(n - 2);
    forked.fork();
    return new Fib(n - 1).compute() + forked.join();
  }

  public static void main(String[] arguments) throws Exception {
    ForkJoinPool pool = new ForkJoinPool(Integer.parseInt(arguments[0]));
    Timing.printMedian(() -> pool.invoke(new Fib(34)) == 5702887);
  }
}
