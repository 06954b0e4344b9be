import java.util.Arrays;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.RecursiveTask;

/** Prints the median seconds for fib(34) on a ForkJoinPool, once the JIT has warmed up. */
final class Fib extends RecursiveTask<Integer> {
  private static final long serialVersionUID = 1;
  private static final int WARM_UP_RUNS = 10;
  private static final int TIMED_RUNS = 9;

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

  private static double time(ForkJoinPool pool) {
    long start = System.nanoTime();
    if (pool.invoke(new Fib(34)) != 5702887) {
      throw new IllegalStateException("wrong answer");
    }
    return (System.nanoTime() - start) / 1e9;
  }

  public static void main(String[] arguments) {
    ForkJoinPool pool = new ForkJoinPool(Integer.parseInt(arguments[0]));
    double[] seconds = new double[WARM_UP_RUNS + TIMED_RUNS];
    Arrays.setAll(seconds, run -> time(pool));
    Arrays.sort(seconds, WARM_UP_RUNS, seconds.length);
    System.out.println(seconds[WARM_UP_RUNS + TIMED_RUNS / 2]);
  }
}
