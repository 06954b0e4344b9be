<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="nodes" prefix="node" suffix="" radical="0-31" core="8" speed="1Gf"
           bw="12.5GBps" lat="1us" loopback_bw="20GBps" loopback_lat="300ns"/>
</platform>
